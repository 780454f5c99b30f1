"""What an expert would fit by hand. Usage: calibrated_trees.py TABLE LABEL [EXCLUDED...]"""

import sys

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier

table, label, *excluded = sys.argv[1:]
frame = pd.read_csv(table).drop(columns=excluded)
labels = frame.pop(label)
frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
CalibratedClassifierCV(HistGradientBoostingClassifier(random_state=0)).fit(frame, labels)
