"""A line of source in each of the commonest encodings that are not Unicode."""

LEGACY = [
    ("gb18030", "total = 0  # 不要在日志中记录完整的卡号"),
    ("cp932", "total = 0  # カード番号をログに出力しない"),
    ("cp1251", "total = 0  # Не записывайте номер карты в журнал"),
    ("cp1252", "total = 0  # Don’t log card numbers"),
    ("cp1252", "total = 0  # Die Größe ist für alle gleich"),
]
