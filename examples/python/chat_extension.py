"""Copy this into the `extensions` folder beside your config.yaml, and `embody chat` has /translate."""


def translate(chat, argument):
    """Translate the last answer, as in /translate French."""
    if chat.messages:
        chat.ask(f"Translate this into {argument or 'English'}:\n\n{chat.messages[-1].content}")
    else:
        chat.tell("There is no answer to translate yet.")
