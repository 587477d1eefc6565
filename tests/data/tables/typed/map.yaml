export:
  sources: { age: [{ from: born }] }
profiles:
  diabetic: { where: { diabetic: [true] } }
