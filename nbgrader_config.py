import fairmark

c = get_config()
fairmark.configure(c)

c.CourseDirectory.course_id = "logistic-regression"
c.Execute.timeout = 30
c.Fairmark.timezone = "UTC"
