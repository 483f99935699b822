"""One self-contained HTML page that shows a document's text beside its source."""
