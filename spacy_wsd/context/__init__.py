"""From text to instances to features. Strings and arrays only."""
