"""The names of the scores that can be asked for, apart from their code so that the command line can list them."""

MEASURES = ("perplexity", "triggers", "sentences", "order", "score")
DEFAULT_MEASURES = ("perplexity", "sentences", "order", "score")
