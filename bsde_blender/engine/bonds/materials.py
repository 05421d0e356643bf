"""What bonds are made of. The figures are typical ones from these sources, in SI units.

- Concrete: class C30/37 of EN 1992-1-1, table 3.1. Its fracture energy is from the fib Model Code 2010, 5.1.5.2.
- Masonry: EN 1996-1-1, 3.6 and 3.7, for clay bricks in ordinary mortar; friction and fracture energy of the joints from
  van der Pluijm, "Out-of-plane bending of masonry", 1999.
- Glass: soda-lime float glass, EN 572-1. Stone, pottery and the toughness of glass: Ashby, "Materials Selection in
  Mechanical Design", appendix A.
- Wood: dry pine along the grain, from the Wood Handbook (US Forest Products Laboratory, 2010), chapter 5. Its
  crushing and toughness are from Gibson and Ashby, "Cellular Solids", chapter 10.
"""

import math
from typing import NamedTuple


class Material(NamedTuple):
    density: float  # kg/m³
    strength: float  # Pa, in pulling or bending
    compression: float  # Pa
    modulus: float  # Pa
    crushing: float  # J/m³ that turn it to rubble
    cracking: float  # J/m² of a crack
    cohesion: float  # Pa of shear that it bears with no pressure
    grip: float  # the share of a pressure that adds to that
    bend: float = 0.0  # radians through which a cracked bond yields before it tears
    hold: float = 0.7  # the share of its strength in bending that it has meanwhile
    shatters: bool = False  # Its cracks run so easily that they outpace whatever strikes it.

    @property
    def sound_speed(self) -> float:
        return math.sqrt(self.modulus / self.density)


def _brittle(density: float, strength: float, compression: float, modulus: float, *energies: float) -> Material:
    """Its shear follows the line of Mohr and Coulomb that touches the circles of both strengths."""
    mean = math.sqrt(strength * compression)
    crushing, cracking = energies
    grip = (compression - strength) / (2 * mean)
    return Material(density, strength, compression, modulus, crushing, cracking, mean / 2, grip)


# Masonry, concrete and stone crush with the work that loads them to their strength in compression and past it. Glass
# and pottery shatter on the elastic energy that they hold at their strength in bending. Wood is squashed to its cells'
# walls, at about 35 MPa. Its splinters have five times the area of the section that its toughness is given for.
MORTAR = Material(2000, 5e5, math.inf, 5e9, 5e6 * 0.0035, 50, cohesion=5e5, grip=0.7)
MATERIALS = {
    "CONCRETE": _brittle(2400, 2.9e6, 38e6, 33e9, 30e6 * 0.0035, 140),
    "STONE": _brittle(2700, 10e6, 120e6, 50e9, 120e6 * 120e6 / (2 * 50e9), 50),
    "GLASS": _brittle(2500, 45e6, 1000e6, 70e9, 45e6 * 45e6 / (2 * 70e9), 8)._replace(shatters=True),
    "CERAMIC": _brittle(2300, 30e6, 300e6, 50e9, 30e6 * 30e6 / (2 * 50e9), 15)._replace(shatters=True),
    "WOOD": Material(500, 75e6, 75e6, 10e9, 35e6 * 0.6, 10e3 / 5, cohesion=37e6, grip=0.0, bend=0.35, hold=0.15),
}
