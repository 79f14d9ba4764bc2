"""The running gateway, from a source of uplinks to a commit, and its broker in both directions."""
