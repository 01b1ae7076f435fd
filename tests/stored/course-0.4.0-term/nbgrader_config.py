c = get_config()
c.ClearMarkScheme.enforce_metadata = False
c.Fairmark.timezone = 'UTC'
c.Fairmark.due_dates = {'hw': '2027-01-01 12:00'}
c.Fairmark.late_percent_per_day = 10
