"""Small profiles whose reports can be worked out by hand."""


def counters(functions, hash_of=lambda name: 1):
    """A front-end text profile from name -> counts."""
    return "".join(f"{name}\n{hash_of(name)}\n{len(counts)}\n" + "".join(f"{c}\n" for c in counts)
                   + "\n" for name, counts in functions.items())


COUNTERS = counters({"_ZN2ns3hotEv": [100, 600], "src/a.c;helper": [200, 0], "idle": [0]}) + """\
main
1
2
1
99
# Num Value Kinds:
1
0
1
2
_ZN2ns3hotEv:90
src/a.c;helper:9
"""
OLD_COUNTERS = counters({"_ZN2ns3hotEv": [5, 15], "retired": [70], "main": [1, 4, 5]},
                        lambda name: 2 if name == "main" else 1)

INLINED = """\
main:900:1
 1: 10
 2: 90 lex:90
 3: _ZN2ns5parseEi:800
  1: 100
  2: 200
  3: lex:500
   1: 100
   2: 400
lex:100:90
 1: 90
 2: 10
"""

CONTEXTS = """\
[main]:10:1
 1: 10
[main:1 @ walk]:30:2
 1: 30
[main:2 @ walk]:20:3
 1: 20
[main:1 @ walk:4 @ walk]:25:4
 1: 25
[main:1 @ walk:5 @ leaf]:15:5
 1: 15
"""

AWKWARD = ["operator<<", "</script><b id=injected>", "<!--<script>", "=cmd()", '@say"so",\\',
           "-[Box open:]", "a;b;c", "größe\u2028&amp"]
