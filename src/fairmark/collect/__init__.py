"""From a download of submissions to submitted/."""
