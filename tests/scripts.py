"""Running scripts, and reading their results."""

import json


class Scripts:
    """For a class that has `run` and a `folder`."""

    def value(self, code, *flags):
        """The value of the code's last line, as Python reads its JSON."""
        *setup, last = code.strip().split("\n")
        printed = self.run("\n".join([*setup, f"print(to_json({{ {last} }}));"]), *flags)
        return json.loads(printed.split("\n")[-2])

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
