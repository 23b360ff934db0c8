"""What Arabic words are: their spelling, clitics, paradigms and vowels, and the lexicon."""
