"""The application and its main window, which hold the tabs."""
