"""The app's verbs, with progress and cancel. The window and the command line call only these."""
