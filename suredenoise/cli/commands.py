"""The group of commands."""

from pathlib import Path
from typing import Any

import click

from suredenoise import __version__
from suredenoise.cli.compare import compare
from suredenoise.cli.denoise import denoise
from suredenoise.cli.terminal import INTERRUPTED, say
from suredenoise.core.text import printable


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and Path(args[0]).exists():
            ctx.fail(f"name the command first: suredenoise denoise {printable(args[0])}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would end with 1, which is for a failed input.
            say("interrupted", err=True)
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[denoise, compare],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="suredenoise")
def commands() -> None:
    """Remove noise from signals and images with wavelets, and estimate the error that is left.

    Exit status: 0 done, 1 some input failed, 2 wrong usage, 130 interrupted.
    """
