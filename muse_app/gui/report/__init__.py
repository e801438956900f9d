"""The evidence report as a PDF, and the words and drawings that it shares with the Check tab."""
