"""Files to documents to sentences to tokens, for counting and scoring alike."""
