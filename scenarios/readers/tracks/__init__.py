"""Logs kept at sea: GPS tracks, AIS reports and hydrophone depths."""
