"""Draws each row's ratio to its best peer, with gnuplot."""

import math
import subprocess

from report import Result, number
from targets import RIVALS

# There is no background, so these suit light and dark pages. Nor do they rely on red against green.
INK, WIN, LOSS = "#787e87", 0x3987E5, 0xE0701A
PIXELS_A_ROW = 15


def ratios(results: list[Result]) -> list[tuple[float, str]]:
    """The best peer's cost over Sinew's, and the row's name, from the largest down."""
    found = []
    for result in results:
        costs = [cost for side in RIVALS if (cost := result.values.get(side))]
        if costs and (ours := result.values.get("Sinew")):
            found.append((min(costs) / ours, result.name))
    return sorted(found, reverse=True)


def panel(bars: list[tuple[float, str]], left: float) -> str:
    """Each figure stands across the axis from its bar, where there is always room."""
    data = "".join(
        f'{ratio} "{name}" {WIN if ratio >= 1 else LOSS} "{number(ratio)}"\n'
        for ratio, name in bars
    )
    return f"""
$bars << END
{data}END
set lmargin at screen {left + 0.18}
set rmargin at screen {left + 0.48}
plot $bars using 1:0:(1):1:($0 - 0.35):($0 + 0.35):3:ytic(2) with boxxyerror lc rgb variable, \\
  '' using ($1 >= 1 ? 0.95 : NaN):0:4 with labels right tc rgb '{INK}', \\
  '' using ($1 < 1 ? 1.05 : NaN):0:4 with labels left tc rgb '#{LOSS:06x}'
"""


def svg(results: list[Result]) -> str:
    bars = ratios(results)
    half = math.ceil(len(bars) / 2)
    height = half * PIXELS_A_ROW + 60
    script = f"""
set encoding utf8
set terminal svg size 900,{height} font 'sans-serif,12' noenhanced
set label 1 "The best peer's cost over Sinew's: above 1 × Sinew wins, below 1 × it loses" \\
  at screen 0.5,{1 - 18 / height} center font ',14' tc rgb '{INK}'
set multiplot
set tmargin at screen {1 - 35 / height}
set bmargin at screen {25 / height}
unset key
unset border
set style fill solid noborder
set logscale x
set xrange [{min(bars[-1][0], 0.5) / 1.1}:{max(bars[0][0], 2) * 1.1}]
set yrange [{half - 0.5}:-0.5]
set tics scale 0 tc rgb '{INK}'
set xtics 10 format '%g ×'
set grid xtics lt 1 lw 0.4 lc rgb '{INK}'
{panel(bars[:half], 0)}
unset label 1
{panel(bars[half:], 0.5) if bars[half:] else ""}
unset multiplot
"""
    return subprocess.run(
        "gnuplot", input=script, stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout
