"""Plain types with named fields."""
