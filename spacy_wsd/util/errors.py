class WsdError(ValueError):
    """A fault in the user's input or set-up. The message names the place, the cause and the fix."""
