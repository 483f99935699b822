"""Model-sized pieces of a document, and its tokens, each with its way back to the source."""
