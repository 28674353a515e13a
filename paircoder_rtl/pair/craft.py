"""What a domain may know about the text of its artifact. The defaults suit one file with no structure."""

from collections.abc import Mapping


class Craft:
    def assembled(self, reply: str, files: Mapping[str, str]) -> dict[str, str] | None:
        """The files after a reply that may add, edit and drop parts. None: read it as one whole file."""
        return None

    def tidied(self, files: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
        """Without slips that need no seat to mend them, and a note on each."""
        return dict(files), []

    def by_part(self, files: Mapping[str, str]) -> dict[str, str]:
        """The same artifact as a project would keep it, for the run folder."""
        return {}
