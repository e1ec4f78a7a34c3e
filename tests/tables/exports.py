"""Made-up exports in the manner of real instruments. A cell that is a measurement is marked with @."""

import numpy as np

RNG = np.random.default_rng(5)


def peaks(n, noise=0.02, height=1.0, base=0.2, rng=RNG):
    x = np.linspace(0, 1, n)
    shape = sum(rng.uniform(0.5, 1) * np.exp(-(((x - c) / w) ** 2)) for c, w in ((0.3, 0.06), (0.62, 0.1)))
    return base + height * shape + rng.normal(0, noise, n)


def wave(n, noise=0.2, mean=20.0, height=2.0, period=60):
    return mean + height * np.sin(6.28 * np.arange(n) / period + RNG.uniform(0, 6)) + RNG.normal(0, noise, n)


def spectra(count, n, noise=0.02):
    return np.array([peaks(n, noise, RNG.uniform(0.5, 2), RNG.uniform(0.1, 0.5)) for _ in range(count)])


def lines(template, *columns):
    return "".join(template.format(*row) + "\n" for row in zip(*columns, strict=True))


def joined(values, style="@{:.4f}", by=","):
    return by.join(map(style.format, values))


def across(matrix, style="@{:.4f}", by=","):
    return [joined(row, style, by) for row in matrix]


def stamps(n, seconds=60, style="%Y-%m-%d %H:%M:%S"):
    steps = np.broadcast_to(seconds, n).cumsum().astype("m8[s]")
    return [f"{time:{style}}" for time in (np.datetime64("2021-03-27T22:00:00") + steps).tolist()]


def in_lines(values, count, style):
    return "".join(joined(values[i : i + count], style, "") + "\n" for i in range(0, len(values), count))


N = 200
INDEX = np.arange(N)
NM = np.arange(400, 520, 2)
COUNTS = RNG.poisson(np.abs(peaks(N, 0, 3000, 150)))
XY = lines("{:.1f}\t@{:.3f}", 300 + INDEX / 2, peaks(N))
SETTINGS = [2005, 11, 4, 0.25, 1024, 0, 1, 532.07, 60, 3, 1800, 0.001, 1, 0, 100, 25, 7, 0.5, 293.15, 2]
MANY = RNG.permutation(SETTINGS * 3)
WORDS = ["lamp", "slit", "gain", "dwell", "bias", "focus", "grating", "laser", "filter", "shutter"]
KEYS = [f"{a}_{b}" for a in WORDS[:6] for b in WORDS]
KINETICS = np.outer(np.exp(-np.arange(40) / 15), peaks(300, 0)) + RNG.normal(0, 0.01, (40, 300))
SORTED = np.outer(np.linspace(1, 3, 30), peaks(60, 0)) + RNG.normal(0, 0.01, (30, 60))
DECAY = 1e3 / (1 + (INDEX / 9) ** 3)
GRID = np.divmod(np.arange(144), 12)

ROWS = {
    "wavelengths and names": f"name,{joined(NM, '{}')}\n"
    + lines("wheat {},{}", range(30), across(spectra(30, 60))),
    "R's X400": f'"",{joined(NM, "X{}")},"octane"\n'
    + lines('"{}",{},{:.1f}', range(1, 61), across(spectra(60, 60)), RNG.normal(87, 2, 60)),
    "units in the names": f"id;fat;water;{joined(NM, '{} nm', ';')}\n"
    + lines(
        "{};{:.1f};{:.1f};{}", range(25), *RNG.uniform(5, 60, (2, 25)), across(spectra(25, 60), by=";")
    ).replace(".", ","),
    "falling wavenumbers": f"Sample\t{joined(4000 - 3.857 * INDEX, '{:.2f} cm-1', chr(9))}\n"
    + lines("S{}\t{}", range(12), across(spectra(12, N), by="\t")),
    "three spectra under settings": lines("{},{}", KEYS[:30], MANY[:30])
    + f"x,{joined(NM, '{}')}\n"
    + lines("{},{}", "abc", across(spectra(3, 60))),
    "one spectrum under its axis": f"{joined(NM, '{}')}\n{joined(peaks(60))}\n",
    "x and y as two rows": f"nm,{joined(NM, '{}')}\nabsorbance,{joined(peaks(60))}\n",
    "bare matrix": lines("{}", across(spectra(40, 150), "@{:.6e}", " ")),
    "bare and tall": lines("{}", across(spectra(1500, 64, 0.01))),
    "bare with a class first": lines("{},{}", RNG.integers(1, 4, 50), across(spectra(50, 128))),
    "bare with references last": lines(
        "{} {:.1f} {:.1f}", across(spectra(50, 100), by=" "), *RNG.uniform(10, 70, (2, 50))
    ),
    "bare with its axis on top": f"{joined(NM, '{}')}\n" + lines("{}", across(spectra(20, 60))),
    "axis after a zero corner": f"0 {joined(NM, '{}', ' ')}\n"
    + lines("{} {}", range(1, 21), across(spectra(20, 60), by=" ")),
    "axis among like counts": f"id,{joined(NM, '{}')}\n"
    + lines("p{},{}", range(20), across(spectra(20, 60) * 200 + 350, "@{:.0f}")),
    "map": f"#Acq. time (s)=\t10\n\t\t{joined(100 + 1.7 * INDEX - INDEX**2 / 1e3, '{:.3f}', chr(9))}\n"
    + lines(
        "{:.1f}\t{:.1f}\t{}", GRID[0] * 0.5, GRID[1] * 0.5, across(spectra(144, N) * 900, "@{:.1f}", "\t")
    ),
    "map between blanks": f"{joined(NM, '{}', ' ')}\n"
    + lines("{} {} {}", *GRID, across(spectra(144, 60), by=" ")),
    "map with no axis": lines(
        "{:.1f} {:.1f} {}", GRID[0] * 0.1, GRID[1] * 0.1, across(spectra(144, N), by=" ")
    ),
    "time stamps": f"Integration Time (sec): 1.0E-1\n>>>>>Begin Spectral Data<<<<<\n"
    f"\t\t{joined(NM, '{:.2f}', chr(9))}\n"
    + lines(
        "{}\t{}\t{}", stamps(15), 1616882400000 + 60000 * np.arange(15), across(spectra(15, 60), by="\t")
    ),
    "kinetics": f",{joined(range(350, 650), '{}')}\n"
    + lines("{:.1f},{}", np.arange(40) * 2.5, across(KINETICS)),
    "sorted by concentration": f"conc,{joined(NM, '{}')}\n"
    + lines("{:.2f},{}", np.sort(RNG.uniform(1, 9, 30)), across(SORTED)),
    "pandas": f",{joined(range(80), '{}')}\n" + lines("{},{}", range(30), across(spectra(30, 80))),
    "types under the names": f"{joined(NM, '{:.1f}')},kind\n{'c,' * 60}d\n{',' * 60}class\n"
    + lines("{},{}", across(spectra(20, 60)), "aabb" * 5),
    "two regions": f"id,{joined([*NM, *(NM + 900)], '{}')}\n"
    + lines("s{},{}", range(10), across(spectra(10, 120))),
    "heartbeats": lines("{},{:.18e}", across(spectra(60, 187), "@{:.18e}"), np.repeat([0.0, 1.0, 2.0], 20)),
    "numbered with a class last": f"{joined(range(1, 62), 'V{}')}\n"
    + lines("{},{}", across(spectra(40, 60)), RNG.integers(1, 4, 40)),
    "sparse counts": f"pixel,{joined(INDEX * 0.01 + 0.5, '{:.2f}')}\n"
    + lines("{},{}", range(30), across(RNG.poisson(np.abs(spectra(30, N, 0)) * 2), "@{}")),
}

COLUMNS = {
    # Many columns
    "spectra under temperatures": f"nm,{joined(range(20, 80, 5), '{}')}\n"
    + lines("{},{}", 300 + INDEX, across(spectra(12, N).T)),
    "kinetics in columns": f",{joined(np.arange(40) * 2.5, '{}')}\n"
    + lines("{},{}", range(350, 650), across(KINETICS.T)),
    "channels with offsets": f"time,{joined(range(1, 17), 'ch{}')}\n"
    + lines("{:.2f},{}", INDEX / 100, across(np.transpose([wave(N, mean=10 * k) for k in range(16)]))),
    "quiet thermocouples": f"Time,{joined(range(1, 13), 'T{}')}\n"
    + lines("{},{}", stamps(N), across(RNG.normal(0, 0.1, (N, 12)) + RNG.uniform(20, 30, 12))),
    "bare channels": lines("{}", across(np.transpose([wave(1000, mean=0) for _ in range(14)]))),
    "more spectra than points": f"nm,{joined(range(300), 's{}')}\n"
    + lines("{},{}", NM, across(spectra(300, 60).T)),
    "repeats with no x": lines("{}", across(wave(N, 0)[:, None] + RNG.normal(0, 0.2, (N, 4)))),
    "pairs of x and y": "Blank,,Dye,,\n"
    + "Wavelength (nm),Abs," * 2
    + "\n"
    + lines("{0:.4f},@{1:.4f},{0:.4f},@{2:.4f},", 800 - INDEX + RNG.normal(0, 0.005, N), peaks(N), peaks(N)),
    # Headers of numbers
    "pandas names": ",0,1\n" + lines("{},@{:.0f},@{:.0f}", INDEX, COUNTS, COUNTS[::-1]),
    "concentrations as names": "nm,0.1,0.5,1\n" + lines("{},{}", NM, across(spectra(3, 60).T)),
    "years as names": "day,2019,2020,2021\n"
    + lines("d{},{}", INDEX, across(np.transpose([wave(N) for _ in "abc"]))),
    "angles after a zero corner": "0 15 30 45 60\n" + lines("{} {}", NM, across(spectra(4, 60).T, by=" ")),
    "unordered names": "\t532\t785\t633\n" + lines("{}\t{}", NM, across(spectra(3, 60).T, by="\t")),
    # Settings
    "settings one per line": "PE FL\n" + lines("{}", SETTINGS) + "#DATA\n" + XY,
    "many settings one per line": lines("{}", MANY) + "#DATA\n" + XY,
    "settings straight above x and y": lines("{}", MANY) + XY,
    "settings straight above y": "scan\n" + lines("{}", SETTINGS) + lines("@{}", COUNTS + 5000),
    "settings below y": lines("@{}", COUNTS + 5000) + lines("{}", SETTINGS),
    "settings below x and y": XY + lines("{}", SETTINGS),
    "named settings": lines("{}\t{}", KEYS, MANY) + "\n" + XY,
    "more settings than data": lines("{} {}", KEYS * 3, RNG.permutation([*MANY] * 3))
    + lines("{} @{:.3f}", NM, peaks(60)),
    "numbered settings": lines("{}\t{}", range(60), MANY) + "DATA\n" + XY,
    "pairs of settings": lines("{}\t{}", SETTINGS[:10], SETTINGS[10:]) + XY,
    "values before their names": lines("{}\t; {}", MANY, KEYS) + XY,
    "a count and a range": f"{N}\n300.0\t399.5\n" + XY,
    "a list of peaks after": XY
    + "\nPeaks\n"
    + lines("{:.1f}\t{:.3f}", np.sort(RNG.uniform(300, 400, 12)), RNG.exponential(1, 12)),
    "settings like the counts": "SCAN\n10.00\n155.00\n0.020\n1.54056\n60\n0.600\nSCANDATA\n"
    + lines("@{}", RNG.poisson(peaks(N, 0, 200, 25))),
    # Wrapped
    "a narrow peak on a line's end": in_lines(
        RNG.poisson(50 + 4000 * np.exp(-(((INDEX - 79) / 1.5) ** 2))), 10, " @{}"
    ),
    "eight counts a line": "BANK 1 200 25 CONST 1000 2 0 0\n" + in_lines(COUNTS, 8, " @{:7d}"),
    "five a line and a short last": "NPTS= 198, DT= .02 SEC\n"
    + in_lines(wave(198, 0.1, 0, period=30), 5, " @{:.6E}"),
    "x before each line": "".join(
        f"{10 + i / 5:.1f}{joined(COUNTS[i * 10 : i * 10 + 10], ' @{}', '')}\n" for i in range(20)
    ),
    # Codes, settings, angles and errors
    "logger": '"TOA5","mast","CR1000"\n"TIMESTAMP","RECORD","AirT","WS","WD","Rain_flag"\n'
    '"TS","RN","Deg C","meters/second","degrees",""\n"","","Avg","Avg","Smp","Smp"\n'
    + lines(
        '"{}",{},@{:.2f},@{:.2f},{:.1f},{}',
        stamps(N),
        INDEX + 77,
        wave(N),
        wave(N, 0.5, 5),
        wave(N, 15, 0, 20) % 360,
        RNG.integers(0, 2, N),
    ),
    "two codes": "t,v\n"
    + lines(
        "{},{}", INDEX, [{3: "-6999", 5: "-8888"}.get(i % 17, f"@{v:.1f}") for i, v in enumerate(wave(N))]
    ),
    "a code above": "t,v\n"
    + lines(
        "{},{}", INDEX, ["65535" if i % 41 == 5 else f"@{v:.0f}" for i, v in enumerate(wave(N, 9, 500, 90))]
    ),
    "a sensor's reset value": "t,v\n"
    + lines("{},{}", INDEX, ["85.0" if i % 41 == 5 else f"@{v:.2f}" for i, v in enumerate(wave(N))]),
    "potentiostat": "CURVE\tTABLE\n\tPt\tT\tVf\tIm\tIERange\tOver\n\t#\ts\tV vs. Ref.\tA\t#\tbits\n"
    + lines(
        "\t{}\t{:.1f}\t{:.5E}\t@{:.5E}\t{}\t..........",
        INDEX,
        INDEX / 10,
        abs(INDEX - 100) / 200,
        wave(N) * 1e-6,
        7 + abs(INDEX - 90) // 25,
    ),
    "ranges and set points": "t,I,full scale,target\n"
    + lines(
        "{},@{:.3f},{:g},{}",
        range(40),
        wave(40),
        np.repeat([0.001, 0.01, 0.1, 0.01], 10),
        np.repeat([20, 22.5, 25, 30, 20], 8),
    ),
    "weather codes": "t,v,ww,sky\n"
    + lines("{},@{:.1f},{},{}", INDEX, wave(N), RNG.choice([0, 2, 10, 45, 61, 80], N), RNG.integers(0, 5, N)),
    "phase": "f,gain,phi\n"
    + lines("{},@{:.3f},{:.3f}", INDEX + 50, peaks(N), (wave(N, 0.1, 3, 1) + np.pi) % (2 * np.pi) - np.pi),
    "a fitful wind": "t,v,wd\n" + lines("{},@{:.2f},{}", INDEX, wave(N), RNG.integers(0, 36, N) * 10),
    "heading": "t,speed,hdg\n"
    + lines("{},@{:.3f},{:.0f}", INDEX, wave(N), (INDEX * 4 + RNG.normal(0, 5, N)) % 360 - 180),
    "counting errors": lines("{:.2f} @{} {:.3f}", 10 + INDEX / 50, COUNTS, np.sqrt(COUNTS)),
    "counting errors by another name": "tth,I,dI\n"
    + lines("{:.2f},@{},{:.3f}", 10 + INDEX / 50, COUNTS, np.sqrt(COUNTS)),
    "unnamed errors": lines(
        "{:.3f} @{:.4f} {:.4f}", 2450000 + INDEX / 50, wave(N, 0.02, 12, 0.3), RNG.normal(0.02, 0.001, N)
    ),
    "errors over decades": lines(
        "{:.4f} @{:.5e} {:.3e}", INDEX / 500, DECAY * RNG.normal(1, 0.002, N), 0.05 * DECAY**0.8
    ),
    "tenfold dilutions": lines(
        "{} {}", INDEX, across(np.outer(peaks(N, 0), [100, 10, 1]) + RNG.normal(0, 0.03, (N, 3)), by=" ")
    ),
    "means with their spread": "month,ppm,days,spread\n"
    + lines(
        "{},@{:.2f},{},{:.2f}",
        stamps(600, 86400),
        wave(600, 0.3, 350, 3),
        31 - RNG.geometric(0.25, 600) % 30,
        RNG.lognormal(-1, 0.4, 600),
    ),
    "unnamed calendar": lines(
        "2020 {} {} {} @{:.1f}", 1 + INDEX // 96, INDEX // 4 % 24, INDEX % 4 * 15, wave(N)
    ),
    "a spectrum at each place": "#X\t\t#Y\t\t#Wave\t\t#Intensity\n"
    + lines(
        "{:.1f}\t{:.1f}\t{}\t@{:.3f}",
        np.repeat([0, 0, 1.5, 1.5], 60),
        np.repeat([0, 2.5] * 2, 60),
        np.tile(NM, 4),
        spectra(4, 60).ravel(),
    ),
    "two x for one y": lines(
        "{} {:.3f} {:.2f} @{}", INDEX, 540 + INDEX / 7, 1e7 / 532 - 1e7 / (540 + INDEX / 7), COUNTS
    ),
    # What must still count as a measurement
    "flat noise beside a wave": "t,a,b,c\n"
    + lines("{},@{:.2f},@{:.3f},@{}", INDEX, wave(N), RNG.normal(0.3, 0.02, N), RNG.poisson(0.7, N)),
    "whole degrees": "t,a,b\n" + lines("{},@{:.0f},@{:.0f}", INDEX, wave(N, 0.4), wave(N, 3, 60, 20)),
    "a coarse converter": "t,v,w\n"
    + lines("{},@{:.2f},@{:.0f}", INDEX, wave(N, 1, 0).round() * 0.04, wave(N, 1).round() * 16),
    "a decay with no x": lines("@{:.4f}", 100 * np.exp(-INDEX / 6) + RNG.normal(0, 0.3, N)),
    "a step with no x": lines("@{:.4f}", 5.0 * (INDEX > 40) + RNG.normal(0, 0.1, N)),
    "pulses with no x": lines("@{:.4f}", 1.0 * (np.arange(600) % 10 == 5) + RNG.normal(0, 0.01, 600)),
    "noise alone": lines("@{:.4f}", RNG.normal(0, 1, N)),
    "uneven times": "when,v\n" + lines("{},@{:.2f}", stamps(N, RNG.integers(1, 200, N)), wave(N)),
    "a coarse clock": "time,v,w\n"
    + lines("{},@{:.2f},@{:.2f}", stamps(N, INDEX % 5 == 0), wave(N), RNG.normal(3, 1, N)),
    "times in words": lines(
        "{},@{:.2f},@{:.2f}", stamps(N, 1, "%a %b %d %H:%M:%S CET %Y"), *RNG.normal([[3], [70]], 1, (2, N))
    ),
    "seasons": lines("{} {} @{:.1f}", 1990 + INDEX // 12, INDEX % 12 + 1, wave(N, 0.5, 10, 9, 12)),
    "falling frequencies": "f,re,im\n"
    + lines("{:.4e},@{:.2f},@{:.2f}", np.logspace(5, -1, 60), peaks(60) * 90, peaks(60) * -40),
    "three axes of a sensor": "x,y,z\n"
    + lines("@{:.3f},@{:.3f},@{:.3f}", wave(N, mean=0), wave(N, mean=0), RNG.normal(9.8, 0.1, N)),
    "curves of two lengths": "x,a,b\n"
    + lines("{},@{:.2f},@{:.2f}", INDEX[:80], wave(80), wave(80))
    + lines("{},@{:.2f}", INDEX[80:], wave(120)),
    # Other marks inside cells
    "semicolons in a cell": "t,open,v\n" + lines("{:.1f},0;1;1;0;1;0,@{:.2f}", INDEX / 2, wave(N)),
    "commas in a cell": "t;place;v\n" + lines("{};3,4,5;@{:.2f}", INDEX, wave(N)),
    "bars in a cell": "t,alarms,v,w\n" + lines("{:.1f},1|0|0,@{:.2f},@{:.2f}", INDEX / 2, wave(N), wave(N)),
    "semicolons in a cell and no names": lines("{:.1f},a; b,@{:.2f},@{:.2f}", INDEX / 2, wave(N), wave(N)),
}

TURNS = np.arange(N) % 3
SENSORS = np.choose(TURNS, [wave(N, mean=m) for m in (5, 20, 12)])
LOG = [wave(40, 0.01 * m, m, 0.1 * m) for m in (60, 2.4, 8, 300, 0.2, 1500, 90, 45, 12)]
IMAGE = np.outer(wave(48, 0), wave(64, 0)) + RNG.normal(0, 5, (48, 64))

REFUSED = {
    "named sensors in turn": (
        "time,sensor,v\n" + lines("{},{},{:.2f}", stamps(N), np.array(["in", "out", "wall"])[TURNS], SENSORS),
        "take turns",
    ),
    "numbered sensors in turn": (
        "t,ch,v\n" + lines("{:.1f},{},{:.2f}", INDEX / 10, TURNS + 1, SENSORS),
        "take turns",
    ),
    "sensors in any order": (
        "time,mac,v\n"
        + lines(
            "{},{},{:.2f}",
            stamps(N, RNG.integers(1, 9, N)),
            *(lambda k: (np.array(["a1", "b7"])[k], wave(N) + 15 * k))(RNG.integers(0, 2, N)),
        ),
        "take turns",
    ),
    "sensors at one level": (
        "t,who,v\n"
        + lines(
            "{},{},{:.2f}",
            INDEX,
            "ab" * 100,
            20 + np.sin(INDEX / 20 + INDEX % 2 * 2) + RNG.normal(0, 0.05, N),
        ),
        "take turns",
    ),
    "wrapped log": (
        "~A\n"
        + lines(
            "{:.2f}\n" + " {:.3f} {:.3f} {:.3f}\n" * 2 + " {:.3f} {:.3f} {:.3f}",
            900 + np.arange(40) / 8,
            *LOG,
        ),
        "wrapped",
    ),
    "wrapped log with x in line": (
        lines("{:.2f}" + " {:.3f}" * 4 + "\n" + " {:.3f}" * 5, 900 + np.arange(40) / 8, *LOG),
        "wrapped",
    ),
    "x and y on alternate lines": (lines("{:.1f}\n{:.3f}", 300 + INDEX / 2, peaks(N)), "wrapped"),
    "settings alone": (lines("{}", MANY), "no series"),
    "named settings alone": (lines("{},{}", KEYS, MANY), "no series"),
    "a list of peaks": (
        "m/z,intensity\n"
        + lines("{:.3f},{:.0f}", np.sort(RNG.uniform(50, 900, 80)), RNG.lognormal(7, 1.5, 80)),
        "no series",
    ),
    "specimens": (
        "id,height,weight,age\n"
        + lines(
            "{},{:.1f},{:.1f},{}",
            INDEX + 1,
            RNG.normal(170, 9, N),
            RNG.normal(70, 9, N),
            RNG.integers(18, 80, N),
        ),
        "no series",
    ),
    "specimens sorted by kind": (
        "length,width,kind\n"
        + lines(
            "{:.1f},{:.1f},{}",
            *RNG.normal(np.repeat([2, 4, 6], 50), 0.3, (2, 150)),
            np.repeat(["a", "b", "c"], 50),
        ),
        "no series",
    ),
    "specimens sorted by a numbered kind": (
        lines(
            "{:.1f},{:.1f},{}",
            *RNG.normal(np.repeat([[2, 4, 6], [11, 12, 15]], 50, 1), 0.3),
            np.repeat([0, 1, 2], 50),
        ),
        "no series",
    ),
    "full-width digits": (
        XY.replace("@", "").replace("\t0.", "\t\N{FULLWIDTH DIGIT ZERO}.", 1),
        "digits 0 to 9",
    ),
    "a ranking": (
        lines("{},{:.1f},{:.1f}", KEYS, *np.sort(RNG.normal(9, 1, (2, 60))) + RNG.normal(0, 0.3, (2, 60))),
        "no series",
    ),
    "events": (
        "time,energy\n"
        + lines("{},{:.3f}", stamps(N, RNG.exponential(900, N).astype(int) + 1), RNG.lognormal(0, 1, N)),
        "no series",
    ),
    "an image": (lines("{}", across(IMAGE, "{:.1f}")), "--axes 0,1"),
}
