"""Packing an assignment for another platform: one file for Colab, or an autograder for Gradescope."""
