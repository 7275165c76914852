"""The spaCy components, and all else that reads or writes a Doc."""
