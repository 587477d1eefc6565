# The Passing Test Case Rates in Tables IV and V of the AdapTA paper, which `adapta experiment`
# shows beside its own. Nothing is computed from them.
s1 baseline:
  runs: [89.46, 84.17, 90.46, 89.75, 89.53]
  profiles:
    youth: { mean: 91.79, std: 2.15 }
    adult: { mean: 85.77, std: 5.97 }
    elderly: { mean: 84.86, std: 5.42 }
    coronary-care: { mean: 91.90, std: 2.10 }
    cardiac-surgery: { mean: 93.57, std: 2.42 }
    medical-icu: { mean: 88.77, std: 2.89 }
    surgical-icu: { mean: 84.65, std: 3.82 }
    underweight: { mean: 88.62, std: 5.61 }
    normal-weight: { mean: 89.09, std: 4.76 }
    overweight: { mean: 91.54, std: 5.17 }
    obesity-1: { mean: 93.06, std: 3.92 }
    obesity-2: { mean: 92.44, std: 4.77 }
    obesity-3: { mean: 88.46, std: 1.65 }
s1 adaptive:
  runs: [73.3, 68.12, 69.35, 59.12, 77.30]
  profiles:
    youth: { mean: 62.47, std: 9.64 }
    adult: { mean: 65.44, std: 9.74 }
    elderly: { mean: 61.54, std: 4.46 }
    coronary-care: { mean: 72.74, std: 11.58 }
    cardiac-surgery: { mean: 68.44, std: 12.71 }
    medical-icu: { mean: 55.82, std: 11.89 }
    surgical-icu: { mean: 60.47, std: 6.34 }
    underweight: { mean: 67.60, std: 11.05 }
    normal-weight: { mean: 69.52, std: 12.33 }
    overweight: { mean: 63.79, std: 14.03 }
    obesity-1: { mean: 65.66, std: 7.63 }
    obesity-2: { mean: 67.88, std: 8.01 }
    obesity-3: { mean: 69.83, std: 7.72 }
s2 baseline:
  runs: [92.22, 90.72, 89.68, 84.33, 90.92]
  profiles:
    underweight: { mean: 89.40, std: 4.54 }
    normal-weight: { mean: 86.14, std: 6.30 }
    overweight: { mean: 88.52, std: 3.70 }
    obesity-1: { mean: 90.09, std: 2.09 }
    obesity-2: { mean: 87.99, std: 8.00 }
    obesity-3: { mean: 85.58, std: 2.01 }
s2 adaptive:
  runs: [72.16, 82.57, 73.36, 66.13, 68.23]
  profiles:
    underweight: { mean: 66.45, std: 7.38 }
    normal-weight: { mean: 86.14, std: 6.30 }
    overweight: { mean: 65.45, std: 6.93 }
    obesity-1: { mean: 70.69, std: 4.17 }
    obesity-2: { mean: 68.15, std: 10.00 }
    obesity-3: { mean: 61.28, std: 4.42 }
s3 baseline:
  runs: [86.29, 89.77, 88.83, 86.85, 88.50]
  profiles:
    youth: { mean: 88.11, std: 2.60 }
    adult: { mean: 84.18, std: 6.05 }
    elderly: { mean: 86.03, std: 5.99 }
    coronary-care: { mean: 90.96, std: 3.10 }
    cardiac-surgery: { mean: 90.06, std: 4.48 }
    medical-icu: { mean: 86.44, std: 2.82 }
    surgical-icu: { mean: 81.58, std: 6.07 }
    underweight: { mean: 88.97, std: 3.52 }
    normal-weight: { mean: 85.21, std: 6.52 }
    overweight: { mean: 89.97, std: 2.31 }
    obesity-1: { mean: 89.44, std: 5.33 }
    obesity-2: { mean: 83.87, std: 2.29 }
    obesity-3: { mean: 82.10, std: 4.66 }
s3 adaptive:
  runs: [56.76, 65.65, 61.98, 63.78, 59.04]
  profiles:
    youth: { mean: 70.39, std: 8.52 }
    adult: { mean: 64.52, std: 7.13 }
    elderly: { mean: 63.12, std: 5.51 }
    coronary-care: { mean: 66.68, std: 1.71 }
    cardiac-surgery: { mean: 57.54, std: 6.27 }
    medical-icu: { mean: 60.60, std: 6.04 }
    surgical-icu: { mean: 65.00, std: 5.97 }
    underweight: { mean: 62.79, std: 7.43 }
    normal-weight: { mean: 58.27, std: 6.82 }
    overweight: { mean: 58.81, std: 5.57 }
    obesity-1: { mean: 51.76, std: 10.85 }
    obesity-2: { mean: 61.14, std: 2.54 }
    obesity-3: { mean: 59.64, std: 5.05 }
