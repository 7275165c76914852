"""The disambiguator, which knows no Doc, and how it is saved."""
