"""All that reads or writes a Doc."""
