"""One column to small integer codes and back."""
