"""The app's folder: the index of keys, profiles, recipients, releases and checks."""
