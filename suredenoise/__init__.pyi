from . import io as io
from . import plot as plot
from . import stein as stein
from .api import analyze as analyze
from .api import denoise as denoise
from .api import estimate_noise as estimate_noise
from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .comparison import compare_signals as compare_signals
from .methods import METHODS as METHODS
from .methods.bayesshrink import BayesShrink as BayesShrink
from .methods.blend import Blend as Blend
from .methods.ebayes import EBayes as EBayes
from .methods.fdr import FDR as FDR
from .methods.james_stein import JamesStein as JamesStein
from .methods.minimax import Minimax as Minimax
from .methods.patches import NonLocal as NonLocal
from .methods.select import select_threshold as select_threshold
from .methods.sureshrink import SureShrink as SureShrink
from .methods.universal import Universal as Universal
from .noise import NoiseModel as NoiseModel
from .result import BandReport as BandReport
from .result import Result as Result
from .tuning import Tuning as Tuning
from .tuning import tune as tune

__version__: str
