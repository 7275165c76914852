"""From records to one set of labels: merging, conflicts and summaries. Guarding outputs."""
