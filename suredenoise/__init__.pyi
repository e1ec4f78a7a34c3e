from . import io as io
from . import plot as plot
from . import stein as stein
from .api import analyze as analyze
from .api import denoise as denoise
from .api import estimate_noise as estimate_noise
from .evaluate.comparison import Comparison as Comparison
from .evaluate.comparison import compare as compare
from .evaluate.comparison import compare_signals as compare_signals
from .evaluate.tuning import Tuning as Tuning
from .evaluate.tuning import tune as tune
from .methods import METHODS as METHODS
from .methods.blend.method import Blend as Blend
from .methods.patches import NonLocal as NonLocal
from .methods.rules.bayesshrink import BayesShrink as BayesShrink
from .methods.rules.ebayes import EBayes as EBayes
from .methods.rules.fdr import FDR as FDR
from .methods.rules.james_stein import JamesStein as JamesStein
from .methods.rules.minimax import Minimax as Minimax
from .methods.rules.select import select_threshold as select_threshold
from .methods.rules.sureshrink import SureShrink as SureShrink
from .methods.rules.universal import Universal as Universal
from .noise import NoiseModel as NoiseModel
from .result import BandReport as BandReport
from .result import Result as Result

__version__: str
