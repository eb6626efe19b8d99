"""The face's web app. This file lets the wheel carry the folder."""
