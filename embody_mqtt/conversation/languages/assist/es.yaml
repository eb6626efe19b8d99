lines:
  answer_follows: "Sigo trabajando en ello. Te aviso cuando tenga la respuesta."
  answer_held: "Sigo trabajando en ello. Háblame de nuevo en un rato y te daré la respuesta."
  late_answer: "Sobre lo que me pediste antes:"
  part_lost: "Se ha perdido parte de la respuesta."
  noted: "De acuerdo."
  cannot_ring: "Pero no tengo altavoz para sonar, así que solo aparecerá en una pantalla."
