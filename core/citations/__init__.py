"""From a quote or another tool's offsets to source bytes, and citations that outlive the call."""
