"""The report as one HTML page: no script, and nothing to fetch."""

from collections.abc import Sequence
from datetime import datetime
from html import escape
from importlib.resources import files

from engrain.cli.listing import gate_effect, period
from engrain.core.text import plural, visible
from engrain.worker.upkeep.effect import Effect, Period
from engrain.worker.upkeep.report import Cost, Report, Week

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_WIDTH, _HEIGHT, _MARGIN = 800, 200, 34


def report_page(reports: Sequence[Report], now: datetime) -> str:
    body = "".join(map(_project, reports)) or "<p>No project is enabled yet.</p>"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>engrain report</title>
<style>{files("engrain.cli").joinpath("report.css").read_text()}</style>
<main><p class="quiet">engrain report · {now:%Y-%m-%d}</p>{body}</main>
</html>
"""


def _text(text: str) -> str:
    return escape(visible(text))


def _project(report: Report) -> str:
    figures = {
        "sessions": report.sessions,
        "observations": report.observations,
        "repeats": report.repeats,
        "repeats stopped": report.stopped,
        "rules": len(report.effects),
        "ready for review": report.ready,
    }
    tiles = "".join(f"<div><b>{value:,}</b>{name}</div>" for name, value in figures.items())
    highest = max((p.per_session or 0 for e in report.effects for p in (e.before, e.after)), default=0)
    rules = "".join(_rule(effect, highest) for effect in report.effects) or "<p>No rules yet.</p>"
    return f"""<h1>{_text(report.project.name)}</h1><div class="tiles">{tiles}</div>
<h2>Repeats over time</h2>{_weeks(report.weeks)}
<h2>Context that the rules cost</h2>{_costs(report.costs)}
<h2>Each rule, before and after approval</h2>{rules}"""


def _weeks(weeks: Sequence[Week]) -> str:
    if not weeks:
        return "<p>Nothing has been observed yet.</p>"
    most, step = (
        max(week.firsts + week.repeats + week.stopped for week in weeks) or 1,
        (_WIDTH - _MARGIN) / len(weeks),
    )
    width, marks = min(step * 0.7, 70), []
    for count in sorted({0, most // 2, most}):
        y = _HEIGHT * (1 - count / most)
        marks.append(f'<path d="M{_MARGIN} {y:.1f}H{_WIDTH}"/>')
        marks.append(f'<text x="{_MARGIN - 8}" y="{y + 4:.1f}" text-anchor="end">{count}</text>')
    for number, week in enumerate(weeks):
        middle, top = _MARGIN + step * (number + 0.5), float(_HEIGHT)
        for kind, count in (("repeat", week.repeats), ("first", week.firsts), ("stop", week.stopped)):
            top -= (height := _HEIGHT * count / most)
            marks.append(
                f'<rect class="{kind}" x="{middle - width / 2:.1f}" y="{top:.1f}" width="{width:.1f}" '
                f'height="{height:.1f}"><title>{plural(count, kind)}, week of {week.start}</title></rect>'
            )
        if number % (len(weeks) // 10 + 1) == 0:
            marks.append(
                f'<text x="{middle:.1f}" y="{_HEIGHT + 18}" text-anchor="middle">{week.start:%b %d}</text>'
            )
    return (
        f'<svg viewBox="0 -10 {_WIDTH} {_HEIGHT + 34}" role="img" aria-label="Observations a week">'
        f'{"".join(marks)}</svg><p class="quiet"><i class="repeat"></i>repeats <i class="first"></i>'
        'first occurrences <i class="stop"></i>stopped by a gate, by week</p>'
    )


def _rule(effect: Effect, highest: float) -> str:
    def row(name: str, counted: Period) -> str:
        rate = "" if counted.per_session is None else f"{counted.per_session:.2f} a session · "
        return _bar(name, (counted.per_session or 0) / (highest or 1), rate + period(counted))

    rule = effect.rule
    gate = f'<p class="quiet">{_text(gate_effect(effect))}</p>' if rule.gate else ""
    return f"""<article><p>{_text(rule.text)}</p>
<p class="quiet"><span class="{effect.standing.name.lower()}">{effect.standing}</span> · {rule.scope} rule ·
approved {rule.approved_at:%Y-%m-%d} · recalled {plural(effect.recalled, "time")}</p>{gate}
<div class="bars">{row("before", effect.before)}{row("after", effect.after)}</div></article>"""


def _costs(costs: Sequence[Cost]) -> str:
    most = max(cost.tokens for cost in costs) or 1
    rows = (
        _bar(
            cost.when,
            cost.tokens / most,
            f"about {plural(cost.tokens, 'token')} · {plural(cost.rules, 'rule')}",
        )
        for cost in costs
    )
    return f'<div class="bars">{"".join(rows)}</div><p class="quiet">At four characters a token.</p>'


def _bar(label: str, share: float, caption: str) -> str:
    return f'<span>{label}</span><div><i style="width:{share:.1%}"></i></div><span>{caption}</span>'
