lines:
  answer_follows: "J'y travaille encore. Je vous préviens dès que j'ai la réponse."
  answer_held: "J'y travaille encore. Reparlez-moi dans un moment, et je vous donnerai la réponse."
  late_answer: "À propos de votre demande de tout à l'heure :"
  part_lost: "Une partie de la réponse a été perdue."
  noted: "D'accord."
  cannot_ring: "Mais je n'ai pas de haut-parleur pour sonner, donc cela s'affichera seulement sur un écran."
