"""The bundled model and its card, head rules, tag maps and a sample text."""
