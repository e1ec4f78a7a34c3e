"""Help that is laid out by topic."""

import click

_TOPICS = {
    "Method": "method methods joint despike hybrid wavelet levels shifts mode",
    "Noise (found from the data unless you describe it)": "noise sigma variance sigma_columns noise_from "
    "noise_region save_noise gain read_noise baseline",
    "What to denoise": "axes channel_axis columns datasets decimal separator encoding",
    "Running": "overwrite skip_existing jobs scheduler",
}


class TopicalCommand(click.Command):
    """Its options are listed under `_TOPICS`, after those that are in none."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        rows = {option.name: row for option in options if (row := option.get_help_record(ctx))}
        topics = {
            topic: [rows.pop(name) for name in names.split() if name in rows]
            for topic, names in _TOPICS.items()
        }
        for topic, listed in ({"Options": list(rows.values())} | topics).items():
            with formatter.section(topic):
                formatter.write_dl(listed, col_max=24)
