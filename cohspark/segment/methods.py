"""The names of the methods, apart from their code so that the command line can list them at once."""

METHODS = ("auto", "learned", "lexical", "texttiling", "dotplot", "chains", "beeferman")
