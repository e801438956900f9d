"""Where secret keys are kept, and how they travel."""
