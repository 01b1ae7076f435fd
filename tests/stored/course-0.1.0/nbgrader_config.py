import fairmark

c = get_config()
fairmark.configure(c)

c.CourseDirectory.course_id = "statistics"
c.Execute.timeout = 30

c.Fairmark.timezone = "UTC"
# c.Fairmark.due_dates = {"ps1": "2030-01-15 23:59"}
# c.Fairmark.late_percent_per_day = 10
c.Fairmark.due_dates = {"ps1": "2027-01-15 23:59"}
c.Fairmark.late_percent_per_day = 10
c.Fairmark.extensions = {"ps1": {"s04": 2}}
