"""Results for people to read: explanations, tables and pages."""
