"""What a format adds to plain text: visible text for HTML, and nodes."""
