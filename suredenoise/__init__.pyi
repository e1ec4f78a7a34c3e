from . import io as io
from . import plot as plot
from . import stein as stein
from .api import analyze as analyze
from .api import denoise as denoise
from .api import estimate_noise as estimate_noise
from .methods import METHODS as METHODS
from .methods.blend import Blend as Blend
from .methods.james_stein import JamesStein as JamesStein
from .methods.sureshrink import SureShrink as SureShrink
from .methods.universal import Universal as Universal
from .noise import NoiseModel as NoiseModel
from .result import BandReport as BandReport
from .result import Result as Result

__version__: str
