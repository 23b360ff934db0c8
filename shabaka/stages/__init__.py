"""The stages of the parser. `shabaka.pipeline` lists them in order."""
