"""The differentially private generator, of the family of DP-TBART."""
