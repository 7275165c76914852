"""The ready-made models, and the inventories that they are made from."""
