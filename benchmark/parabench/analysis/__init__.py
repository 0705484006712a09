"""What results and corpora mean: audits, reports and tables."""
