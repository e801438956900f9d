"""The Generator tab: train, open or import a generator, and look at it."""
